"""The rule file: reading it, printing it, editing it, and saying it in English."""
