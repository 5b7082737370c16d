farm_script = files('cudaj2k-farm')
install_data(farm_script, install_dir: get_option('bindir'), install_tag: 'runtime')
