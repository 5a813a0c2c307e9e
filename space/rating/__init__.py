"""People rate a blind sample here, and the app shows what their ratings say of the judge."""
