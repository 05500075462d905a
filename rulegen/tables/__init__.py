"""Files in and out: every format read as typed columns, and scored rows written back."""
