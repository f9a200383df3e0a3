"""The method of Sørensen and Christoffersen's 2011 thesis, kept runnable as the baseline."""
