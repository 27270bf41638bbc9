"""From the arguments of `autograder grade` to one upload per student or group."""
