"""Models of the formats that pt reads and publishes, and the JSON Schemas made from them."""
