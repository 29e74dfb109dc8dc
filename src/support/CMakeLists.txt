ricci_layer(support)
