# Prints "yes" if a partition is throttled although none is moving.

throttled { any_throttled = 1 }
moving { any_moving = 1 }

END { if (any_throttled && !any_moving) print "yes" }
