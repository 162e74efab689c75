"""The classes of documents, with none, some or all of their labels known."""
