"""The trusted side of a worker: start it, confine it, watch it, and believe nothing that it says."""
