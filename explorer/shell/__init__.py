"""The frame around every page, independent of any host: navigation, header, presets and request handling."""
