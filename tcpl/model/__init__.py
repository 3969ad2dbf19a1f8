"""Pre-training, joint training and scoring. Needs a snapshot and no service."""
