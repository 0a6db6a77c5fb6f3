"""What the data is: schemes, records, study settings and the release manifest."""
