{{> api-job job="compatibility" arguments=(list "compatibility" params.COMPATIBILITY)}}
