"""Reading what users give: domains, tasks and libraries. Only a domain file is ever run."""
