"""What Python callers and the commands call: each module joins the layers below for one job."""
