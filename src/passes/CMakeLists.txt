ricci_layer(passes ricci_graph)
