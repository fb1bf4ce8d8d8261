{{> record record=variables.ballot}}
