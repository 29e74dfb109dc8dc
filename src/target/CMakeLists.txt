ricci_layer(target ricci_support)
