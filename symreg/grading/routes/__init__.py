"""For each kind of goal: which lines are work, and which is the answer.

No route is prescribed. A line is work if it is about what was asked and says something that the goal does not
say already: opening the brackets of the answer, or moving its terms across, is no way to it.
"""
