"""What the `sklearn` classifier and reducer share: choosing, saving and checking estimators."""
