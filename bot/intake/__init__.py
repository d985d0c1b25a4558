"""Getting issues from a tracker or an export into the store, and taking each new bug's comment to the tracker."""
