"""How much one request may carry. Each limit is far above real use."""

MB = 1_000_000
REQUEST_BYTES = 16 * MB
# By path
UPLOAD_BYTES = {
    "/vocabularies": 8000 * MB,
    "/collections": 2000 * MB,
    "/mapping/new": 50 * MB,
    "/mapping/update": 50 * MB,
}
SHEET_ROWS = 100_000
TEXT_CHARACTERS = 200_000
API_ITEMS = 10_000
