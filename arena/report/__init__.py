"""Shows results: terminal tables, exports, charts and the HTML page."""
