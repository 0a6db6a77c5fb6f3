"""Frozen, pretrained ways to turn text into numbers. None of them sees a label."""
