"""Tables whose rows stay where they are: in a database, in Spark or in Parquet files."""
