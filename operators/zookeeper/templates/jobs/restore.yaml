{{> jobs/script script="restore" data=true tls=false store=""}}
