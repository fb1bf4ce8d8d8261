{{> pdb component="server"}}
