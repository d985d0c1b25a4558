"""Who is likely to take a bug, from what people have done on the tracker and in the code."""
