{{> api-job name="compatibility" arguments=(list params.COMPATIBILITY)}}
