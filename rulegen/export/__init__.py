"""A rule list in other languages. `targets` lists them, and their layout is in templates/export/."""
