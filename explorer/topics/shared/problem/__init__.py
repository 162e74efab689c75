"""The model, prior and data that several pages share."""
