"""What the neural models share: batches, layers, losses and the one training loop."""
