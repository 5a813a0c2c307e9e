"""Written situations become spoken instances: `aeq voice`."""
