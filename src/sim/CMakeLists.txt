ricci_layer(sim ricci_support)
