"""What a page shows, as plain data, and its serialization for the renderer."""
