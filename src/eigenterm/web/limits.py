"""How much one request may carry. Each limit is far above real use."""

MB = 1_000_000
REQUEST_BYTES = 16 * MB
UPLOAD_BYTES = {"/collections": 2000 * MB, "/mapping/new": 50 * MB, "/mapping/update": 50 * MB}  # by path
SHEET_ROWS = 100_000
TEXT_CHARACTERS = 200_000
API_ITEMS = 10_000
