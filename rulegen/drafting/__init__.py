"""A rule file under review: its edits, and the figures that follow each. The workbench only shows these."""
