ricci_layer(emit ricci_loops)
