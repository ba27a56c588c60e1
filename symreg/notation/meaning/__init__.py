"""From syntax to expressions. Each construct ties the axes that must agree, and says how to build its node."""
