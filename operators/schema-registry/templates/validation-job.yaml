{{> api-job job="validation" arguments=(list "validate")}}
