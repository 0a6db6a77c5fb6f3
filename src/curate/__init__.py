"""A toolkit for studying suicide risk and bipolar disorder in social-media text."""
