"""Files and frames to traces on a time grid."""
