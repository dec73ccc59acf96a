"""The five interfaces, the values they exchange and the detector that joins them."""
