"""The spec generator: from labelled images to the specs that `slidebox train` fits."""
