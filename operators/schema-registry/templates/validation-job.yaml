{{> api-job name="validation" arguments=(list)}}
