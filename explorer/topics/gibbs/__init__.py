"""The Gibbs page: samplers for a changepoint and for the classes of documents."""
