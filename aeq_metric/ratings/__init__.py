"""People's ratings: the draw, the blind sample, the sheet, and the files that come back."""
