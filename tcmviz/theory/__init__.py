"""What the papers prove: the success curves of Vovk (2004), §4, and the promises for an experiment."""
