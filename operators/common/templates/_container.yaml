{{! A container of the servers' image. }}
image: {{required params.IMAGE "IMAGE is not set"}}
{{> container-basics}}
