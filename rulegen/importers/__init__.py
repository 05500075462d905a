"""Rules from other formats and from fitted models. What cannot be translated exactly is refused."""
