"""The rules for a tab's state, independent of any host: evaluation, drafts and the shared problem."""
