{{> validation-job certificate=false}}
